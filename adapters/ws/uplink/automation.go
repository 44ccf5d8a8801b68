package uplink

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/patchbay/patchbay/domain/notes"
	"github.com/patchbay/patchbay/proto/pb"
)

// Notes serves skills and memories. What its Manage methods return becomes JSON.
type Notes interface {
	SkillFiles() (root string, paths []string, more bool, err error)
	Skill(file string) (notes.Skill, error)
	SkillText(file string, offset, length int) (text string, more bool, err error)
	ManageSkills(payloadJSON string) (any, error)
	ManageMemory(ctx context.Context, command, argsJSON string) (any, error)
}

// Cron serves scheduled tasks. What it returns becomes JSON.
type Cron interface {
	Manage(ctx context.Context, action, taskID, argsJSON string) (any, error)
}

func asJSON(result any, err error) (string, error) {
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(result)
	return string(encoded), err
}

func (c *connection) listSkillFiles() (*pb.AgentEnvelope, error) {
	root, paths, more, err := c.agent.Notes.SkillFiles()
	response := &pb.SkillFilesListResponse{RootDir: validText(root), Truncated: more}
	for _, path := range paths {
		response.Paths = append(response.Paths, validText(path))
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SkillFilesListResp{SkillFilesListResp: response}}, err
}

func (c *connection) readSkillHeader(request *pb.SkillMetadataReadRequest) (*pb.AgentEnvelope, error) {
	skill, err := c.agent.Notes.Skill(strings.TrimSpace(request.GetPath()))
	response := &pb.SkillMetadataReadResponse{Name: skill.Name, Description: validText(skill.Description)}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SkillMetadataReadResp{SkillMetadataReadResp: response}}, err
}

func (c *connection) readSkillText(request *pb.SkillTextReadRequest) (*pb.AgentEnvelope, error) {
	text, more, err := c.agent.Notes.SkillText(strings.TrimSpace(request.GetPath()), int(request.GetOffset()), int(request.GetLength()))
	response := &pb.SkillTextReadResponse{Content: text, Truncated: more}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SkillTextReadResp{SkillTextReadResp: response}}, err
}

func (c *connection) manageSkills(request *pb.SkillManageRequest) (*pb.AgentEnvelope, error) {
	result, err := asJSON(c.agent.Notes.ManageSkills(request.GetPayloadJson()))
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_SkillManageResp{SkillManageResp: &pb.SkillManageResponse{ResultJson: result}}}, err
}

func (c *connection) manageMemory(ctx context.Context, request *pb.MemoryManageRequest) (_ *pb.AgentEnvelope, err error) {
	response := &pb.MemoryManageResponse{}
	if command := strings.TrimSpace(request.GetCommand()); command == "history_shared_list" {
		response.ResultJson, err = asJSON(c.listShared(ctx, request.GetArgsJson()))
	} else {
		response.ResultJson, err = asJSON(c.agent.Notes.ManageMemory(ctx, command, request.GetArgsJson()))
	}
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_MemoryManageResp{MemoryManageResp: response}}, err
}

func (c *connection) manageCron(ctx context.Context, request *pb.CronManageRequest) (_ *pb.AgentEnvelope, err error) {
	response := &pb.CronManageResponse{Action: strings.TrimSpace(request.GetAction())}
	response.ResultJson, err = asJSON(c.agent.Cron.Manage(ctx, response.Action, strings.TrimSpace(request.GetTaskId()), request.GetTaskJson()))
	return &pb.AgentEnvelope{Payload: &pb.AgentEnvelope_CronManageResp{CronManageResp: response}}, err
}
