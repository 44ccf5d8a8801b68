package chat

import (
	"time"

	"github.com/patchbay/patchbay/domain/agents"
	"github.com/patchbay/patchbay/domain/runs"
)

var (
	faultMismatch = runs.Fault{Code: "conversation_mismatch", Message: "the run belongs to another conversation"}
	faultNoRoom   = runs.Fault{Code: "too_many_runs", Message: "the gateway holds too many unfinished runs of this agent"}
)

// fromAgent takes an agent's input. It slows the agent's reader while the
// journal is behind, and notes the agent if the input could not be stored.
func (s *Service) fromAgent(agent agents.ID, take func(*desk) error) {
	s.queue.awaitRoom(&s.usage.AgentsSlowed)
	d := s.book.Load().desk(agent)
	if take(d) == nil {
		d.shed()
		return
	}
	s.owed.Store(agent, true)
	// The journal may have recovered since it refused this.
	if s.Ready() == nil {
		s.settle(agent)
	}
}

// Batch takes an ingress batch.
func (s *Service) Batch(agent agents.ID, batch runs.Batch) {
	s.fromAgent(agent, func(d *desk) error {
		if handled, err := d.stream(batch); handled {
			return err
		}
		return d.ingress(batch.Origin, "invalid_identity", batch)
	})
}

// stream is the path of a token: a batch of a current run needs only its conversation's lock.
func (d *desk) stream(batch runs.Batch) (handled bool, err error) {
	t := d.threadOf(batch.RunID)
	if t == nil || t.id != batch.Conversation || d.book.refusal() != nil {
		return false, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.conversation.CurrentRun() != batch.RunID {
		return false, nil
	}
	now := time.Now()
	return true, d.book.queue.add(d.book, entry{agent: d.agent, arrived: now, outcomes: []runs.Outcome{t.apply(batch, now)}})
}

// ingress applies an input that is answered with an ack. invalid is the code for one that names no run.
func (d *desk) ingress(o runs.Origin, invalid string, in runs.Input) error {
	if !o.Valid() {
		return d.reject(o, runs.Fault{Code: invalid, Message: "run_id and conversation_id must have 1 to 512 bytes"})
	}
	return d.change(func(s *step) error {
		switch t := s.route(o.RunID, o.Conversation); {
		case t == nil:
			s.reject(o, faultNoRoom)
		case t.id != o.Conversation:
			s.reject(o, faultMismatch)
		default:
			s.applyToRun(t, o.RunID, in)
		}
		return nil
	})
}

func (d *desk) reject(o runs.Origin, fault runs.Fault) error {
	return d.change(func(s *step) error {
		s.reject(o, fault)
		return nil
	})
}

func (s *step) reject(o runs.Origin, fault runs.Fault) {
	s.entry.add(runs.Outcome{Acks: []runs.Ack{o.Reject(fault)}})
}

// Resume takes one run of an ingress resume.
func (s *Service) Resume(agent agents.ID, resume runs.Resume) {
	s.fromAgent(agent, func(d *desk) error {
		if resume.NextSeq == 0 {
			return d.reject(resume.Origin, runs.Fault{Code: "invalid_resume", Message: "next_seq is required"})
		}
		return d.ingress(resume.Origin, "invalid_resume", resume)
	})
}

// Fragment takes a piece of a record. decode reads the record once it is whole.
func (s *Service) Fragment(agent agents.ID, f runs.Fragment, decode func([]byte) (runs.Record, error)) {
	s.fromAgent(agent, func(d *desk) error {
		encoded, fault, waiting := d.assemble(f)
		if waiting {
			return nil
		}
		if encoded != nil {
			record, err := decode(encoded)
			if err == nil {
				return d.ingress(f.Origin, "invalid_fragment", runs.Batch{Origin: f.Origin, FirstSeq: f.Seq, Records: []runs.Record{record}})
			}
			fault = &runs.Fault{Code: "invalid_fragment_record", Message: "the fragments do not hold a record"}
		}
		if fault != nil {
			s.usage.FragmentRejects.Add(1)
		}
		return d.ingress(f.Origin, "invalid_fragment", runs.Answer{Origin: f.Origin, Fault: fault})
	})
}

// assemble returns nothing at all for a fragment that only needs an answer.
func (d *desk) assemble(f runs.Fragment) (record []byte, fault *runs.Fault, waiting bool) {
	if fault := f.Malformed(); fault != nil || !f.Valid() {
		return nil, fault, false
	}
	if t := d.threadOf(f.RunID); t != nil && t.id != drafts {
		t.mu.Lock()
		through := t.conversation.Through(f.RunID)
		t.mu.Unlock()
		if t.id != f.Conversation || f.Seq <= through {
			return nil, nil, false
		}
	}
	d.assembling.Lock()
	defer d.assembling.Unlock()
	record, fault = d.fragments.Add(f, time.Now())
	return record, fault, record == nil && fault == nil
}

// Signal takes a control, or a legacy agent's event or snapshot. conversation may be empty.
func (s *Service) Signal(agent agents.ID, runID, conversation string, in runs.Input) {
	if runID == "" || len(runID) > runs.MaxIDBytes || len(conversation) > runs.MaxIDBytes {
		return
	}
	s.fromAgent(agent, func(d *desk) error {
		return d.change(func(st *step) error {
			if t := st.route(runID, conversation); t != nil {
				st.applyToRun(t, runID, in)
			}
			return nil
		})
	})
}

// Report takes the runs of a runtime_status.
func (s *Service) Report(agent agents.ID, report runs.Report) {
	if d := s.book.Load().find(agent); d != nil {
		report.Reliable = s.agents.Reliable(agent)
		d.applyToBusy(report)
	}
}
