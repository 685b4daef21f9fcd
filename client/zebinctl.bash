# bash completion for zebinctl. Commands and options come from its --help.

_zebinctl() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local program=${COMP_WORDS[0]} commands command word words

    commands=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command=$word
        fi
    done

    if [[ $previous == --device || $previous == -d ]]; then
        words=$("$program" devices 2>/dev/null | sed -n '2,$s/^\([a-z0-9:.-]*\) .*/\1/p')
    elif [[ $current == -* ]]; then
        words=$("$program" --help | sed -n 's/^  .. \(--[a-z-]*\).*/\1/p')
    elif [[ -z $command && $previous != --*socket ]]; then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# With nothing to offer, bash completes file names.
complete -o default -F _zebinctl zebinctl
