# `git`, for sandboxed commands. stand_in.py sets $git, $worktree, $own, $common, $config, $folder
# and $left_alone above this.

# The top of the checkout that a command with these arguments would use. git is not asked, since it
# would read the real configuration, which is closed if it holds a login.
target() {
    while [ $# -gt 0 ]; do
        case $1 in
            -C) cd -P -- "${2:-.}" && shift 2 || return ;;
            -c | --config-env | --namespace) shift 2 ;;
            --git-dir* | --work-tree* | --bare | init | clone) return ;;
            -*) shift ;;
            *) break ;;
        esac
    done
    here=$(pwd -P)
    while [ -n "$here" ] && [ ! -e "$here/.git" ] && ! { [ -f "$here/HEAD" ] && [ -d "$here/objects" ]; }; do
        here=${here%/*}
    done
    printf '%s\n' "$here"
}

# They are read-only, and git would die on looking into one whose configuration is closed.
pass_over_submodules() (
    export GIT_DIR="$1" GIT_WORK_TREE="$worktree"
    cd "$worktree" && "$git" ls-files --stage | grep '^160000' | cut -f 2 |
        "$git" update-index --assume-unchanged --stdin
)

# pre-commit takes unstaged changes out while it runs. It would die on the read-only state.yml, and lose the rest.
pass_over_the_tasks_files() (
    export GIT_DIR="$1" GIT_WORK_TREE="$worktree"
    cd "$worktree" && "$git" ls-files -z -- ":(literal)$left_alone" |
        "$git" update-index -z --skip-worktree --stdin
)

# Copy what git writes, borrow the objects, and link to the rest.
lay_out() {
    mkdir -p "$folder" && draft=$(mktemp -d "$folder/XXXXXX") || return
    mkdir -p "$draft/objects/info" "$draft/worktrees/own"
    printf '%s\n' "$common/objects" >"$draft/objects/info/alternates"
    ln -s "$config" "$draft/config"
    for entry in "$common"/*; do
        case ${entry##*/} in
            refs | reftable) cp -R "$entry" "$draft" ;;
            config | config.worktree | FETCH_HEAD | objects | packed-refs | logs | worktrees | lfs | *.lock) ;;
            *) ln -s "$entry" "$draft" ;;
        esac
    done
    # After the loose refs, so that none is missed while they are being packed.
    [ ! -f "$common/packed-refs" ] || cp "$common/packed-refs" "$draft"
    for entry in "$own"/*; do
        case ${entry##*/} in
            commondir) echo ../.. >"$draft/worktrees/own/commondir" ;;
            modules) ln -s "$entry" "$draft/worktrees/own" ;;
            config.worktree | *.lock) ;;
            *) [ -c "$entry" ] || cp -pR "$entry" "$draft/worktrees/own" ;;
        esac
    done
    # git-crypt looks for its key in the worktree's own git folder.
    [ ! -d "$common/git-crypt" ] || ln -s "$common/git-crypt" "$draft/worktrees/own"
    [ ! -d "$own/modules" ] || pass_over_submodules "$draft/worktrees/own"
    pass_over_the_tasks_files "$draft/worktrees/own"
    ln -sn "$draft" "$folder/git" || [ -d "$folder/git" ] # another git may have been quicker
}

if [ -z "${GIT_DIR-}" ] && [ "$(target "$@" 2>/dev/null)" = "$worktree" ]; then
    [ -d "$folder/git" ] || lay_out 2>/dev/null
    export GIT_DIR="$folder/git/worktrees/own" GIT_WORK_TREE="$worktree"
fi
exec "$git" "$@"
