[ -s notes/server.fixed.txt ] || { echo "Expected the note in notes/server.fixed.txt"; exit 1; }
