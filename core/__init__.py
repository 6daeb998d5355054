"""Records, run folders, users' files, errors, tracking and model back ends."""
