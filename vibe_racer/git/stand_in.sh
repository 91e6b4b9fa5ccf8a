# `git`, for sandboxed commands. stand_in.py sets $git, $worktree, $own, $common and $folder above this.

# The git folder that a command with these arguments would use.
target() {
    while [ $# -gt 0 ]; do
        case $1 in
            -C) cd -P -- "${2:-.}" && shift 2 || return ;;
            -c | --config-env | --namespace) shift 2 ;;
            --git-dir* | --work-tree* | --bare | init | clone) return ;;
            -*) shift ;;
            *) exec "$git" rev-parse --absolute-git-dir ;;
        esac
    done
}

# Copy what git writes, borrow the objects, and link to the rest.
lay_out() {
    mkdir -p "$folder" && draft=$(mktemp -d "$folder/XXXXXX") || return
    mkdir -p "$draft/objects/info" "$draft/worktrees/own"
    printf '%s\n' "$common/objects" >"$draft/objects/info/alternates"
    for entry in "$common"/*; do
        case ${entry##*/} in
            refs | reftable) cp -R "$entry" "$draft" ;;
            objects | packed-refs | logs | worktrees | lfs | *.lock) ;;
            *) ln -s "$entry" "$draft" ;;
        esac
    done
    # After the loose refs, so that none is missed while they are being packed.
    [ ! -f "$common/packed-refs" ] || cp "$common/packed-refs" "$draft"
    for entry in "$own"/*; do
        case ${entry##*/} in
            commondir) echo ../.. >"$draft/worktrees/own/commondir" ;;
            modules) ln -s "$entry" "$draft/worktrees/own" ;;
            *.lock) ;;
            *) cp -pR "$entry" "$draft/worktrees/own" ;;
        esac
    done
    ln -sn "$draft" "$folder/git" || [ -d "$folder/git" ] # another git may have been quicker
}

# `claude` itself calls this from outside the sandbox, where it must never follow files that an agent wrote.
if [ ! -w "$own" ] && [ -z "${GIT_DIR-}" ] && [ "$(target "$@" 2>/dev/null)" = "$own" ]; then
    [ -d "$folder/git" ] || lay_out 2>/dev/null
    export GIT_DIR="$folder/git/worktrees/own" GIT_WORK_TREE="$worktree"
fi
exec "$git" "$@"
