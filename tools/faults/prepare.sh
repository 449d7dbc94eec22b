# Sets the sandbox up. The arguments are the folder to work in, the engine and the number of hosts.
base=$1 engine=$2 hosts=$3
mkdir -p "$base"/{homes,seeds,package/DEBIAN,package/opt,controller} /run/sshd
cd "$base"
cp "$engine" playc
ln -s playc ansible-playbook
ssh-keygen -q -t ed25519 -N '' -f key
ssh-keygen -q -t ed25519 -N '' -f host_key
cp key.pub authorized_keys
chmod 644 authorized_keys
echo "* $(cat host_key.pub)" >known_hosts
printf '%s\n' "HostKey $base/host_key" "AuthorizedKeysFile $base/authorized_keys" 'StrictModes no' 'UsePAM no' \
  'KexAlgorithms curve25519-sha256' >sshd_config
printf '%s\n' "IdentityFile $base/key" "UserKnownHostsFile $base/known_hosts" 'IdentityAgent none' >ssh_config
for ((n = 0; n < hosts; n++)); do
  mkdir "homes/fault$n"
  useradd -M -d "$base/homes/fault$n" -s /bin/bash -p '*' "fault$n"
  mount -t tmpfs -o "size=$(($(stat -c %s playc) + 8000000)),mode=755,uid=$(id -u "fault$n")" home "homes/fault$n"
  echo "fault$n ALL=(ALL) NOPASSWD: ALL" >>/etc/sudoers.d/faults
done

# A step writes its start and its end to a journal. It prints in between, and stops if it cannot.
cat >step <<'END'
#!/bin/sh -e
echo begin >>"$1"
echo working
sleep 0.3
echo still working
echo end >>"$1"
END
chmod 755 step
printf '%s\n' 'Package: tiny' 'Version: 1' 'Architecture: all' 'Maintainer: nobody' 'Description: takes a moment to set up' >package/DEBIAN/control
printf '%s\n' '#!/bin/sh' "exec $base/step \"\$JOURNAL\"" >package/DEBIAN/postinst
chmod 755 package/DEBIAN/postinst
echo tiny >package/opt/tiny
dpkg-deb -Znone -b package tiny.deb >/dev/null
