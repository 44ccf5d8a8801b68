import { locales } from "../i18n/language";
import { t } from "../i18n/t";

// The common schedules, so that most people never write a cron expression.

/** A repeat is the day, month and weekday fields that it stands for. */
export const REPEATS: [days: string, text: string][] = [
  ["* * *", t("Every day")],
  ["* * 1-5", t("Every weekday")],
  ["* * 1", t("Every Monday")],
  ["1 * *", t("On the first of each month")],
];

/** The repeat and the time of day, as HH:MM, of an expression that is one of them. */
export function readRepeat(cron: string): { days: string; time: string } | undefined {
  const [, minute = "", hour = "", days = ""] = /^0 (\d\d?) (\d\d?) (.+)$/.exec(withSeconds(cron)) ?? [];
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  return REPEATS.some(([known]) => known === days) ? { days, time } : undefined;
}

export function writeRepeat(days: string, time: string): string {
  const [hour = 0, minute = 0] = time.split(":").map(Number);
  return `0 ${minute} ${hour} ${days}`;
}

/** The protocol has six fields, and people write five. */
export function withSeconds(cron: string): string {
  const fields = cron.trim().split(/\s+/);
  return (fields.length === 5 ? ["0", ...fields] : fields).join(" ");
}

/** A moment in the reader's own zone. */
export function formatRun(at: number): string {
  return new Date(at).toLocaleString(locales, { dateStyle: "medium", timeStyle: "short" });
}
