[ -s notes/importer.removed.txt ] || { echo "Expected the note in notes/importer.removed.txt"; exit 1; }
