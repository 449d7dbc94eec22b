package facts

import (
	"strings"

	"playc/modules/internal/platform"
)

// In a container, and on many virtual machines, the programs that describe hardware have nothing to read.
// Each test here holds only for the system's own program, and only where every source that it has is missing.

// dmidecodeIsBlind reports whether there are neither the kernel's copy of the firmware's tables nor the memory that holds them.
func (g *gatherer) dmidecodeIsBlind(program string) bool {
	return !g.tree.Exists("/sys/firmware/dmi") && !g.tree.Exists("/dev/mem") && platform.IsStock(program)
}

// lsblkIsBlind reports whether there are neither udev's records nor a device to probe.
func (g *gatherer) lsblkIsBlind(program, device string) bool {
	return !g.tree.Exists(device) && !g.tree.Exists("/run/udev/data") && platform.IsStock(program)
}

// sgInqIsBlind reports whether a disk cannot be opened, or is a virtio one that does not pass SCSI commands on.
func (g *gatherer) sgInqIsBlind(program, disk string) bool {
	const passesSCSI = 7 // among virtio-blk's features
	blind := !g.tree.Exists("/dev/" + disk)
	if device := "/sys/block/" + disk + "/device/"; !blind && strings.HasPrefix(disk, "vd") && g.tree.LinkName(device+"driver") == "virtio_blk" {
		features := g.tree.Text(device + "features")
		blind = len(features) > passesSCSI && features[passesSCSI] == '0'
	}
	return blind && platform.IsStock(program)
}
