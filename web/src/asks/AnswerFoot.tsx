import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { Needs } from "../signin/Needs";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import type { Delivery } from "./answers";

/** The buttons that answer a call or, once one is pressed, how far that answer has got. */
export function AnswerFoot({ delivery, children }: { delivery: Delivery | undefined; children: ReactNode }): ReactNode {
  if (delivery && delivery.state !== "refused") {
    const sending = delivery.state === "sending";
    return (
      <p className="approval-foot answer-standing" role="status">
        {sending ? <Spinner /> : <Check className="success-text" />}
        <span>
          {sending ? t("Sending your answer…") : t("The machine has your answer.")} {delivery.note}
        </span>
      </p>
    );
  }
  return (
    <div className="approval-foot">
      <Problem text={delivery?.note ?? ""} />
      <Needs
        scope="approvals"
        otherwise={<small>{t("Answer on a device whose token has the approvals scope.")}</small>}
      >
        <div className="buttons">{children}</div>
      </Needs>
    </div>
  );
}
