import { CheckCheck, CircleStop, GitBranch, Pencil, RotateCcw } from "lucide-react";
import { memo, type ReactNode, use, useState } from "react";
import type { Asking } from "../asks/answers";
import { AskingContext } from "../asks/context";
import { PromptEditor } from "../composer/PromptEditor";
import { t } from "../i18n/t";
import { kept } from "../state/kept";
import { CopyButton } from "../ui/CopyButton";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { useAction } from "../ui/useAction";
import { SentFiles } from "../uploads/SentFiles";
import { Answer } from "./Answer";
import { TurnActionsContext } from "./actions";
import { awaitsApproval, awaitsUser, isActive, type Turn, type Usage } from "./turn";

interface TurnProps {
  turn: Turn;
  last: boolean;
}

/** Only an active turn is given these. As a context over all turns, each change would make React search them all. */
export interface RunProps {
  asking?: Asking;
  /** What the run is held up by, other than its own work; empty if nothing. */
  holdUp?: string;
}

type TurnViewProps = TurnProps & RunProps & { sought: boolean };

export const TurnView = memo(function TurnView({ turn, last, sought, asking, holdUp }: TurnViewProps): ReactNode {
  return (
    <div className={`turn${last ? " last" : ""}${sought ? " sought" : ""}`}>
      {(turn.prompt || turn.files.length > 0) && <SentPrompt turn={turn} last={last} />}
      {!turn.whole && turn.parts.length > 0 && (
        <p className="muted">
          {t("Part of this answer is not here yet. It will be complete once the agent has saved it.")}
        </p>
      )}
      <AskingContext value={asking}>
        {turn.parts.length > 0 && <Answer parts={turn.parts} active={isActive(turn)} />}
      </AskingContext>
      {isActive(turn) ? <Progress turn={turn} holdUp={holdUp} /> : <Outcome turn={turn} last={last} />}
    </div>
  );
});

function SentPrompt({ turn, last }: TurnProps): ReactNode {
  const { resend, visitor } = use(TurnActionsContext);
  const [editing, setEditing] = useState(() => kept(turn.messageId) !== undefined);
  const { ref, prompt, files } = turn;
  if (editing && resend && ref) {
    const send = (text: string): void => resend(ref, text, files);
    const hint = t("Replaces this message and all after it. Files are not rolled back.");
    return (
      <PromptEditor id={turn.messageId} initial={prompt} hint={hint} onSend={send} onClose={() => setEditing(false)} />
    );
  }
  return (
    <div className="prompt">
      {files.length > 0 && <SentFiles files={files} />}
      {prompt && (
        <article className="bubble" aria-label={visitor ? t("Prompt") : t("Your message")}>
          {prompt}
        </article>
      )}
      <div className="prompt-foot">
        {last && turn.state === "running" && (
          <span className="whereabouts">
            <CheckCheck /> {t("On the machine")}
          </span>
        )}
        {resend && ref && (
          <IconButton
            className="small on-hover when-idle"
            label={t("Edit message")}
            icon={Pencil}
            onClick={() => setEditing(true)}
          />
        )}
      </div>
    </div>
  );
}

function Progress({ turn, holdUp }: { turn: Turn; holdUp: string | undefined }): ReactNode {
  const waiting = turn.parts.find((part) => part.kind === "tool" && awaitsUser(part));
  let text = turn.state === "queued" ? t("At the gateway…") : turn.status || t("Working…");
  if (waiting?.kind === "tool")
    text = awaitsApproval(waiting) ? t("Waiting for your approval") : t("Waiting for your answer");
  return (
    <p className="progress" role="status">
      {waiting || holdUp ? <span className="dot busy" /> : <Spinner />} {holdUp || text}
    </p>
  );
}

function Outcome({ turn, last }: TurnProps): ReactNode {
  const { resend, branch } = use(TurnActionsContext);
  const retry = useAction();
  const branching = useAction();
  const { ref, prompt, files, state } = turn;
  const text = turn.parts.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n\n");
  return (
    <>
      {state === "failed" && <Problem text={retry.problem || turn.error} />}
      <Problem text={branching.problem} />
      <div className="turn-foot">
        {state === "failed" && last && resend && ref && (
          <button
            type="button"
            className="button when-idle"
            onClick={() => retry.run(async () => resend(ref, prompt, files))}
          >
            <RotateCcw /> {t("Try again")}
          </button>
        )}
        {state === "cancelled" && (
          <span className="whereabouts">
            <CircleStop /> {t("Stopped")}
          </span>
        )}
        {text && (
          <span className="on-hover">
            <CopyButton label={t("Copy answer")} text={text} />
          </span>
        )}
        {branch && ref && (
          <IconButton
            className="small on-hover"
            label={t("Branch from here")}
            icon={GitBranch}
            disabled={branching.busy}
            onClick={() => branching.run(() => branch(ref))}
          />
        )}
        {turn.usage && <TokenUse {...turn.usage} />}
      </div>
    </>
  );
}

function TokenUse({ input, output, contextUsed, contextSize }: Usage): ReactNode {
  const tokens =
    input + output > 0 &&
    t("{input} tokens in, {output} out", { input: input.toLocaleString(), output: output.toLocaleString() });
  const context =
    contextSize > 0 && t("{percent}% of context", { percent: Math.round((100 * contextUsed) / contextSize) });
  return <span className="whereabouts token-use on-hover">{[tokens, context].filter(Boolean).join(" · ")}</span>;
}
