import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { t } from "../i18n/t";
import type { Inbox } from "../inbox/inbox";
import type { Stop } from "../state/store";
import { MAX_REPEAT_AGE_MS, type Outbox } from "./outbox";
import type { Prompt } from "./prompt";

export function entryOf(entries: InboxEntry[] | undefined, prompt: Prompt): InboxEntry | undefined {
  return entries?.find(
    ({ agentId, clientRequestId }) => agentId === prompt.agentId && clientRequestId === prompt.requestId,
  );
}

/** Keeps the outbox in step with the inbox, which knows what became of a prompt while its page was closed. */
export function followWaiting(outbox: Outbox, inbox: Inbox): Stop {
  return inbox.view.subscribe(({ entries, current }) => {
    for (const prompt of outbox.prompts.value) {
      if (!current || prompt.stage === "refused") continue;
      const entry = entryOf(entries, prompt);
      if (entry) follow(outbox, prompt, entry);
      else if (prompt.waiting) lose(outbox, prompt);
    }
  });
}

function follow(outbox: Outbox, prompt: Prompt, { state, started, message, runId, conversationId }: InboxEntry): void {
  const waiting = state === "dormant" || (state === "sending" && prompt.waiting === true);
  if (!waiting && !prompt.waiting) return;
  if (state === "cancelled" && !started) outbox.remove(prompt.id);
  else if (state === "failed" && !started) outbox.refuse(prompt, message);
  else outbox.change(prompt, { stage: "gateway", runId, conversationId, waiting, note: "" });
}

function lose(outbox: Outbox, prompt: Prompt): void {
  if (Date.now() - prompt.createdAt <= MAX_REPEAT_AGE_MS) outbox.change(prompt, { waiting: false });
  else outbox.refuse(prompt, t("The gateway no longer lists this message. Check whether it ran before you retry."));
}
