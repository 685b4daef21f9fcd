# SPDX-License-Identifier: MIT
# Runs as root in the guest that test_systemd.py boots.
set -eu
trap 'journalctl --no-pager --unit "zebind*"' EXIT

step() { echo "== $*"; }
property() { systemctl show --value --property "$1" zebind; }
job() { setpriv --reuid 1000 --regid 1000 --clear-groups zebinctl --require-hardware run "$@"; }
fails() { if "$@"; then return 1; fi; }
status_has() { zebinctl status --json | grep -Eq "$1"; }
journal_has() { journalctl --quiet --priority "$1" | grep -q "$2"; }
has_entry() { journalctl --quiet "$@" | grep -q .; }
eventually() {
    for _ in $(seq 180); do
        "$@" && return
        sleep 1
    done
    echo "never true: $*"
    return 1
}

step "the first client starts the service"
udevadm settle
systemctl enable --now zebind.socket zebind-admin.socket zebind-tenant@lab.socket
[ "$(property ActiveState)" = inactive ]
job add.yaml
[ "$(property ActiveState)" = active ]

step "it runs as a dynamic user in the render group, with confined workers"
first_pid=$(property MainPID)
grep -E '^Uid:\s+6[0-9]{4}\s' "/proc/$first_pid/status"
grep -E "^Groups:.*\b$(grep ^render: /etc/group | grep -Eo '[0-9]+')\b" "/proc/$first_pid/status"
status_has '"confined": ?true'
status_has '"uid": ?1000'
fails setpriv --reuid 1000 zebinctl status

step "a reload applies a good file, and refuses a bad one"
job --socket /run/zebind-tenant/lab/io.zebind add.yaml
echo 'tenants: [{socket: /run/zebind-tenant/lab/io.zebind, allow: false}]' >/etc/zebind.yaml
systemctl reload zebind
eventually journal_has info 'reloaded the configuration'
echo 'tenats: []' >/etc/zebind.yaml
fails systemctl reload zebind
eventually journal_has err 'zebind.yaml:1: unknown key'
fails job --socket /run/zebind-tenant/lab/io.zebind add.yaml
job add.yaml
[ "$(property MainPID)" = "$first_pid" ]

step "the journal has fields"
eventually has_entry ZEBIND_EVENT=refused ZEBIND_CLIENT_UID=1000

step "a restart waits for a running job, and keeps the socket"
echo 'stop_grace: 1min' >/etc/zebind.yaml
systemctl reload zebind
socket_inode=$(stat -c %i /run/zebind/io.zebind)
job --json --timeout 20s endless.yaml >/tmp/outcome &
eventually status_has '"running": ?true'
systemctl restart --no-block zebind
eventually journal_has info 'stopping'
job add.yaml
wait
grep TimedOut /tmp/outcome
[ "$(property MainPID)" != "$first_pid" ]
[ "$(stat -c %i /run/zebind/io.zebind)" = "$socket_inode" ]

step "the watchdog is fed, and a killed supervisor comes back"
[ "$(property WatchdogTimestampMonotonic)" -gt 0 ]
kill -KILL "$(property MainPID)"
eventually journal_has info 'Scheduled restart'
job add.yaml

step "it stops cleanly"
systemctl stop zebind
[ "$(property Result)" = success ]
