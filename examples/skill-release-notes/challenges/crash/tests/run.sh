[ -s notes/exporter.fixed.txt ] || { echo "Expected the note in notes/exporter.fixed.txt"; exit 1; }
