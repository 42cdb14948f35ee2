# Bash completion for pivotdb. The function _pivotdb_tables, at the end, is generated.

# Offers those of the arguments that start with the word being typed.
_pivotdb_offer() {
    local candidate
    for candidate; do
        [[ $candidate != "$typed"* ]] || COMPREPLY+=("$candidate")
    done
}

# Turns a word as it was typed into its value, and runs nothing that is in it.
_pivotdb_unquote() {
    local word=${2/#\~\//$HOME/}
    if [[ $word == [\"\']* ]]; then
        word=${word:1}
        printf -v "$1" %s "${word%[\"\']}"
    else
        # shellcheck disable=SC2162 # without -r, it removes the backslashes
        IFS= read "$1" <<<"$word"
    fi
}

# Completes a value of the kind $1: path, object, a list of choices, or anything else for nothing.
_pivotdb_value() {
    local -a found
    case $1 in
    path) compopt -o default 2>/dev/null ;;
    object)
        local program database
        _pivotdb_unquote program "${COMP_WORDS[0]}"
        _pivotdb_unquote database "${operands[0]-}"
        # Names that JSON has to escape are left out.
        mapfile -t found < <("$program" list --json --prefix "$typed" -- "$database" 2>/dev/null |
            sed -n 's/^{"name": *"\([^"\\]*\)".*/\1/p')
        compopt -o filenames 2>/dev/null
        ;;
    *\|*) IFS='|' read -ra found <<<"$1" ;;
    esac
    _pivotdb_offer "${found[@]}"
}

_pivotdb() {
    local typed word index pending='' ended='' has_database='' operand=''
    local -a commands operands=()
    local -A options=()
    COMPREPLY=()
    _pivotdb_unquote typed "${COMP_WORDS[COMP_CWORD]}"
    _pivotdb_tables "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)); then
        _pivotdb_offer "${commands[@]}" help --help --version
        return
    elif [[ ${COMP_WORDS[1]} == help ]]; then
        _pivotdb_offer "${commands[@]}"
        return
    fi

    # Bash splits --name=value into three words.
    for ((index = 2; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ $pending ]]; then
            [[ $word == = ]] || pending=
        elif [[ $ended || $word != -?* ]]; then
            operands+=("$word")
        elif [[ $word == -- ]]; then
            ended=yes
        else
            pending=${options[$word]-}
        fi
    done

    if [[ $pending ]]; then
        [[ $typed != = ]] || typed=
        _pivotdb_value "$pending"
    elif [[ ! $ended && $typed == -* ]]; then
        _pivotdb_offer "${!options[@]}"
    elif [[ $has_database && ${#operands[@]} == 0 ]]; then
        _pivotdb_value path
    elif [[ $operand ]]; then
        _pivotdb_value "$operand"
    else
        _pivotdb_offer "${!options[@]}"
    fi
}

complete -F _pivotdb pivotdb

