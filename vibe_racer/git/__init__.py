"""Everything that runs git."""

import os

# Inherited from a git hook or alias, these would point our commands at the wrong repository or index.
for _name in ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX", "NAMESPACE"):
    os.environ.pop(f"GIT_{_name}", None)
