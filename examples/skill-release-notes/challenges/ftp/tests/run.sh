[ -s notes/uploader.removed.txt ] || { echo "Expected the note in notes/uploader.removed.txt"; exit 1; }
