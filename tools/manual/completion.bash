# shellcheck shell=bash
# Completion for braid and braid-record. The build appends _braid_look_up, made from the commands' definitions.
# It fails, or sets `words` to:
#   COMMAND           the command's options
#   COMMAND OPTION    the choices of an option that takes a value
#   COMMAND #N        the choices of an argument
# Where nothing is offered, bash offers files.

_braid() {
    local command=braid position=0 option='' index word words=() current=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    if [[ ${1##*/} == braid-record ]]; then
        case ${COMP_WORDS[1]} in
        ctl | recover | etm | doctor) ;;
        *) command='braid record' ;;
        esac
    fi

    # Bash splits words at = and :, as in --format=csv and sched:*.
    for ((index = 1; index < COMP_CWORD; ++index)); do
        word=${COMP_WORDS[index]}
        if [[ $word == -- && $command == 'braid record' ]]; then
            # bash-completion's own function completes the recorded command.
            if declare -F _command_offset >/dev/null; then _command_offset $((index + 1)); fi
            return
        elif [[ $word == [=:] ]]; then
            option=${option:-$word}
        elif [[ $option ]]; then
            option=
        elif [[ $word == -?* ]]; then
            _braid_look_up "$command $word" && option=$word
        elif ((position == 0)) && _braid_look_up "$command $word"; then
            command+=" $word"
        else
            ((++position))
        fi
    done

    words=()
    if [[ $option ]]; then
        _braid_look_up "$command $option"
        current=${current#=}
    elif [[ $current == -* ]]; then
        _braid_look_up "$command"
    elif [[ ${1##*/} == braid-record ]] && ((COMP_CWORD == 1)); then
        words=(ctl recover etm doctor)
    else
        _braid_look_up "$command #$position"
    fi
    for word in "${words[@]}"; do
        if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
    done
}
complete -o bashdefault -o default -F _braid braid braid-record
