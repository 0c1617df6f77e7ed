# Sourced by each program here, with $root set: brings the environment $venv up to date.
# $profile is "run" for Interlock with all its extras, or "develop" for the tools of development too.

venv=$root/.venv
if [ ! -w "$root" ] || { [ -e "$venv" ] && [ ! -w "$venv" ]; }; then
    venv=${XDG_CACHE_HOME:-${HOME:-}/.cache}/interlock/$(printf %s "$root" | cksum | tr ' ' -)/venv
fi

stamp=$({ printf %s "$root"; cat "$root/pyproject.toml" "$root/uv.lock" "$root"/migrations/*.sql || :; } 2>/dev/null | cksum)
if [ ! -x "$venv/bin/python" ] || [ "$(cat "$venv/$profile.stamp" 2>/dev/null)" != "$stamp" ]; then
    for python in "$venv/bin/python" python3 python3.14 python3.13 python3.12 python3.11 python ""; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null >/dev/null 2>&1 && break
    done
    if [ -z "$python" ]; then
        echo "Interlock needs Python 3.11 or newer, and there is none on PATH." >&2
        exit 2
    fi
    "$python" -I "$root/bin/install.py" "$venv" "$profile" "$stamp" </dev/null >&2 || exit
fi
