[ -s notes/editor.added.txt ] || { echo "Expected the note in notes/editor.added.txt"; exit 1; }
