import "./settings.css";
import { type ReactNode, useRef, useState } from "react";
import { useAgent } from "../app/context";
import { EnginesTab } from "../engines/EnginesTab";
import { t } from "../i18n/t";
import { MemoryTab } from "../memory/MemoryTab";
import { listMemories } from "../memory/memories";
import { ScheduleTab } from "../schedule/ScheduleTab";
import { readSchedule } from "../schedule/tasks";
import { SkillsTab } from "../skills/SkillsTab";
import { listSkills } from "../skills/skills";
import { ConfirmDrop } from "../ui/Confirm";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { Tabs } from "../ui/Tabs";
import { useAgentData } from "./useAgentData";

/** All that is set on one agent. A feature that the agent lacks has no tab. */
export function SettingsDialog({ onClose }: { onClose(): void }): ReactNode {
  const { agent } = useAgent();
  const skills = useAgentData(listSkills);
  const memories = useAgentData(listMemories);
  const schedule = useAgentData(readSchedule);
  const [selected, setSelected] = useState("engines");
  const typedIn = useRef<HTMLFormElement>(null);
  const [leaving, setLeaving] = useState<{ go(): void }>();
  const leave = (go: () => void): void => (typedIn.current?.isConnected ? setLeaving({ go }) : go());
  const tabs = [
    { id: "engines", content: t("Engines"), page: <EnginesTab /> },
    { id: "skills", content: t("Skills"), page: <SkillsTab skills={skills} />, lacking: skills.unsupported },
    { id: "memory", content: t("Memory"), page: <MemoryTab memories={memories} />, lacking: memories.unsupported },
    {
      id: "schedule",
      content: t("Schedule"),
      page: <ScheduleTab schedule={schedule} onLeave={onClose} />,
      lacking: schedule.unsupported,
    },
  ].filter(({ lacking }) => !lacking);
  const tab = tabs.find(({ id }) => id === selected) ?? tabs[0];

  return (
    <Dialog title={t("Agent settings")} className="settings" onClose={() => leave(onClose)}>
      <Tabs
        label={t("Settings")}
        className="settings-tabs"
        tabs={tabs}
        selected={tab?.id}
        onSelect={(id) => id !== tab?.id && leave(() => setSelected(id))}
      />
      <div
        key={tab?.id}
        className="settings-page"
        role="tabpanel"
        aria-label={tab?.content}
        onInput={({ target }) => {
          typedIn.current = (target as HTMLInputElement).form;
        }}
      >
        {tab?.page}
      </div>
      <div className="agent-id">
        <small>{t("Agent id")}</small> <code>{agent.id}</code>{" "}
        <CopyButton label={t("Copy the agent id")} text={agent.id} />
      </div>
      {leaving && <ConfirmDrop onConfirm={async () => leaving.go()} onClose={() => setLeaving(undefined)} />}
    </Dialog>
  );
}
