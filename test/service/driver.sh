# Runs in the guest. Each line from the second serial port is a script in base64, which is run as the user.
exec </dev/ttyS1 >/dev/ttyS1
stty raw -echo
echo ready
while read -r script; do
  base64 -d <<<"$script" >/run/script
  setpriv --reuid=user --regid=user --init-groups env -i HOME=/home/user USER=user LANG=C.UTF-8 PATH=/usr/bin:/bin \
    XDG_RUNTIME_DIR=/run/user/1000 bash -c 'cd; [ -e .session ] && . .session; . /run/script' </dev/null >/run/output 2>&1
  code=$?
  echo "$code $(base64 -w0 /run/output)"
  [ -e /home/user/reboot ] && rm /home/user/reboot && systemctl reboot
done
