package child

import (
	"cmp"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// StartTree starts cmd in a job, whose only handle this process holds.
func StartTree(cmd *exec.Cmd) (Tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Tree{}, err
	}
	kill := func() { _ = windows.CloseHandle(job) }
	if err = limitJob(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
		cmd.SysProcAttr.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return Tree{}, err
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(job, handle)
		_ = windows.CloseHandle(handle)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		kill()
		return Tree{}, err
	}
	return Tree{Kill: kill, Dismiss: func() {
		KillGroup(cmd.Process)
		_ = limitJob(job, 0) // if it fails, nothing is spared
		kill()
	}}, nil
}

func limitJob(job windows.Handle, flags uint32) error {
	// Pinned, since the call takes its address as a number and a stack can move.
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pinned runtime.Pinner
	pinned.Pin(limits)
	defer pinned.Unpin()
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}
