package proc

import (
	"fmt"
	"strings"

	"github.com/prometheus/procfs"
)

// Hardware describes the machine, and the file system that holds dir.
func Hardware(dir string) (string, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return "", fmt.Errorf("the benchmark needs Linux's /proc: %w", err)
	}
	cpus, err := fs.CPUInfo()
	if err != nil {
		return "", err
	}
	memory, err := fs.Meminfo()
	if err != nil {
		return "", err
	}
	load, err := fs.LoadAvg()
	if err != nil {
		return "", err
	}
	kernel, err := fs.SysctlStrings("kernel.osrelease")
	if err != nil {
		return "", err
	}
	mounts, err := procfs.GetMounts()
	if err != nil {
		return "", err
	}

	holder := &procfs.MountInfo{}
	for _, m := range mounts {
		holdsDir := strings.HasPrefix(dir, strings.TrimSuffix(m.MountPoint, "/")+"/")
		if holdsDir && len(m.MountPoint) >= len(holder.MountPoint) {
			holder = m
		}
	}
	return fmt.Sprintf("%d × %s, %.0f GiB, Linux %s, data on %s; load average %.2f at the start",
		len(cpus), cpus[0].ModelName, float64(*memory.MemTotal)/(1<<20), kernel[0], holder.FSType, load.Load1), nil
}
