import { locales } from "../i18n/language";
import { t } from "../i18n/t";

const SIZE_UNITS = [t("bytes"), "KiB", "MiB", "GiB"];

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  const size = bytes / 1024 ** power;
  return `${size < 10 ? Math.round(size * 10) / 10 : Math.round(size)} ${SIZE_UNITS[power]}`;
}

/** The time of day for a moment today, else its date. */
export function formatMoment(moment: Date, now = new Date()): string {
  if (Number.isNaN(moment.getTime())) return "";
  if (moment.toDateString() === now.toDateString()) return moment.toLocaleTimeString(locales, { timeStyle: "short" });
  return moment.toLocaleDateString(locales, { dateStyle: "medium" });
}
