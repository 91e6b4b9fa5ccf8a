"""The names that the sandbox protects at the top of a tree."""

PLACEHOLDERS = """
    .bash_profile .bashrc .claude .gitconfig .gitmodules .idea .mcp.json
    .profile .ripgreprc .vscode .zprofile .zshrc
""".split()  # noqa: SIM905
"""The sandbox mounts empty files with these names in the worktree, and a killed one leaves them."""
