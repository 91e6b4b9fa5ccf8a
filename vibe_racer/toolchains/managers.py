"""What version managers and package managers keep in the home folder, beyond their programs.

Only installed tools, downloaded packages and plain configuration are listed, never a folder of settings.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from string import Template

# For each variable, what its tool takes when it is not set. Later ones may use earlier ones.
_DEFAULTS = {
    "XDG_DATA_HOME": "$HOME/.local/share",
    "XDG_CACHE_HOME": "$HOME/.cache",
    "XDG_CONFIG_HOME": "$HOME/.config",
    "XDG_STATE_HOME": "$HOME/.local/state",
    "ASDF_DATA_DIR": "$HOME/.asdf",
    "CARGO_HOME": "$HOME/.cargo",
    "COREPACK_HOME": "$XDG_CACHE_HOME/node/corepack",
    "FNM_DIR": "$XDG_DATA_HOME/fnm",
    "GOPATH": "$HOME/go",
    "GOMODCACHE": "$GOPATH/pkg/mod",
    "GRADLE_USER_HOME": "$HOME/.gradle",
    "MISE_DATA_DIR": "$XDG_DATA_HOME/mise",
    "NVM_DIR": "$HOME/.nvm",
    "PIPX_HOME": "$XDG_DATA_HOME/pipx",
    "PLAYWRIGHT_BROWSERS_PATH": "$XDG_CACHE_HOME/ms-playwright",
    "PNPM_HOME": "$XDG_DATA_HOME/pnpm",
    "PRE_COMMIT_HOME": "$XDG_CACHE_HOME/pre-commit",
    "PYENV_ROOT": "$HOME/.pyenv",
    "RBENV_ROOT": "$HOME/.rbenv",
    "RUSTUP_HOME": "$HOME/.rustup",
    "SDKMAN_DIR": "$HOME/.sdkman",
    "UV_PYTHON_INSTALL_DIR": "$XDG_DATA_HOME/uv/python",
    "UV_TOOL_DIR": "$XDG_DATA_HOME/uv/tools",
    "VOLTA_HOME": "$HOME/.volta",
}
# When one of the programs on the left is on the PATH, it needs the places on the right.
_PLACES = {
    "python python3": """
        $PYENV_ROOT $PIPX_HOME/venvs $PIPX_HOME/shared $HOME/.local/pipx/venvs $PRE_COMMIT_HOME
        $XDG_CONFIG_HOME/pip/pip.conf $HOME/.pip/pip.conf $PIP_CONFIG_FILE
        $HOME/.local/lib $HOME/Library/Python
    """,
    "uv": "$UV_PYTHON_INSTALL_DIR $UV_TOOL_DIR $XDG_CONFIG_HOME/uv/uv.toml",
    "conda mamba micromamba": "$CONDA_PREFIX $HOME/.condarc $HOME/.conda/envs $MAMBA_ROOT_PREFIX/envs",
    "node": """
        $NVM_DIR/versions $FNM_DIR/node-versions $HOME/.fnm/node-versions $VOLTA_HOME $COREPACK_HOME
        $HOME/.npmrc $HOME/.yarnrc $HOME/.yarnrc.yml $HOME/.yarn/berry/cache
        $PNPM_HOME $HOME/.pnpm-store $HOME/Library/pnpm $XDG_CACHE_HOME/puppeteer $XDG_CACHE_HOME/Cypress
    """,
    "node python python3": "$PLAYWRIGHT_BROWSERS_PATH $HOME/Library/Caches/ms-playwright",
    "bun": "$HOME/.bunfig.toml",
    "asdf": "$ASDF_DATA_DIR $ASDF_DIR $HOME/.tool-versions $HOME/.asdfrc",
    "mise": """
        $MISE_DATA_DIR $XDG_CONFIG_HOME/mise/config.toml $XDG_STATE_HOME/mise/trusted-configs
        $HOME/.tool-versions
    """,
    "cargo": """
        $RUSTUP_HOME $CARGO_HOME/bin $CARGO_HOME/registry $CARGO_HOME/git $CARGO_HOME/config.toml
    """,
    "go": "$GOROOT $GOMODCACHE $XDG_CONFIG_HOME/go/env",
    "java": """
        $JAVA_HOME $SDKMAN_DIR/candidates $HOME/.m2/repository $HOME/.m2/wrapper $HOME/.m2/settings.xml
        $GRADLE_USER_HOME/wrapper $GRADLE_USER_HOME/jdks
    """,
    "ruby": "$RBENV_ROOT $GEM_HOME $HOME/.gem/ruby $XDG_DATA_HOME/gem/ruby $HOME/.bundle/config",
    "sh": "$SSL_CERT_FILE $SSL_CERT_DIR $REQUESTS_CA_BUNDLE $NODE_EXTRA_CA_CERTS $CURL_CA_BUNDLE",
}
PROGRAMS = sorted({name for users in _PLACES for name in users.split()})


def places(programs: Collection[str], variables: Mapping[str, str]) -> Iterator[Path]:
    """The places that exist for these programs."""
    known = {name: value.split(os.pathsep)[0] for name, value in variables.items() if value}
    for name, default in _DEFAULTS.items():
        known.setdefault(name, Template(default).safe_substitute(known))
    for users, templates in _PLACES.items():
        if any(name in programs for name in users.split()):
            for template in templates.split():
                place = Template(template).safe_substitute(known)
                if place.startswith("/") and os.path.exists(place):  # noqa: PTH110 - never raises
                    yield Path(place)
