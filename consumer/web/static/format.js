// Numbers and times as a reader wants them.

const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};

const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
export const clock = formatter(TIME);
export const day = formatter({ weekday: "long", day: "numeric", month: "long", year: "numeric" });
export const calendarDay = formatter({ day: "numeric", month: "short", timeZone: "UTC" });
export const calendarDate = formatter({ day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
export const moment = formatter({ day: "numeric", month: "short", ...TIME });
export const datedMoment = formatter({ day: "numeric", month: "short", year: "numeric", ...TIME, timeZoneName: "short" });

export const noun = (number, one, many = `${one}s`) => (number === 1 ? one : many);
export const count = (number, ...names) => `${number.toLocaleString()} ${noun(number, ...names)}`;

/** What ages are measured from: the wall clock, or the stream's own time if it is an archive. */
export function present(streamTime) {
  const time = streamTime ? Date.parse(streamTime) : Date.now();
  return Date.now() - time > DAY ? time : Math.max(time, Date.now());
}

export function ago(time, now) {
  const age = now - new Date(time);
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  if (age < 2 * DAY) return `${Math.floor(age / HOUR)} h ago`;
  return `${Math.floor(age / DAY)} days ago`;
}
