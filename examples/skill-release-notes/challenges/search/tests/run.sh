[ -s notes/viewer.added.txt ] || { echo "Expected the note in notes/viewer.added.txt"; exit 1; }
