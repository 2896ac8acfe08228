"""The page: served live by `ramet ui`, and written as one file by `ramet report`."""
