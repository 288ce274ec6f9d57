# Bash completion for seqfs. Commands and options come from its --help.

_seqfs() {
  local typed=$2 previous=$3 words=
  if ((COMP_CWORD == 1)); then
    words="$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p') --help --version"
  elif [[ $previous == --compress ]]; then
    words="none record block"
  elif [[ $previous == --codec ]]; then
    words="snappy lz4 zlib gzip bzip2 zstd"
  elif [[ $previous == --zip-encoding ]]; then
    words="raw CP437 CP850 CP866 CP932 CP949 CP1252 GBK BIG5"
  elif [[ $typed == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _seqfs seqfs
