package gormstore

import (
	"errors"
	"io"
	"os"
	"time"
)

type pulse struct {
	file          *os.File
	stop, stopped chan struct{}
}

func lockJournal(path string) (io.Closer, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	if hasPulse(path) {
		return nil, errJournalInUse
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	p := &pulse{file: file, stop: make(chan struct{}), stopped: make(chan struct{})}
	if err := p.beat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go p.run()
	return p, nil
}

func (p *pulse) beat() error {
	_, err := p.file.WriteAt([]byte("wasi\n"), 0)
	return err
}

func (p *pulse) run() {
	defer close(p.stopped)
	for ticks := time.Tick(pulsePeriod); ; {
		select {
		case <-ticks:
			_ = p.beat() // the journal reports a disk that takes no writes
		case <-p.stop:
			return
		}
	}
}

func (p *pulse) Close() error {
	close(p.stop)
	<-p.stopped
	return errors.Join(p.file.Truncate(0), p.file.Close())
}
