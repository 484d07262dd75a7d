// Numbers and times as a reader wants them.

export const MINUTE = 60_000;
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

const pastMoment = formatter({ day: "numeric", month: "short", year: "numeric", ...TIME });

export const noun = (number, one, many = `${one}s`) => (number === 1 ? one : many);
export const count = (number, ...names) => `${number.toLocaleString()} ${noun(number, ...names)}`;

/** What ages are measured from: the wall clock, or the stream's own time if it is an archive. */
export function present(streamTime) {
  const time = streamTime ? Date.parse(streamTime) : Date.now();
  return isArchive(time) ? time : Math.max(time, Date.now());
}

/** Whether `present` has given the time of a stream that is far behind. */
export const isArchive = (now) => Date.now() - now > DAY;

/** In an archive it is a date, as nothing there is recent. */
export function ago(time, now) {
  if (isArchive(now)) return pastMoment(time);
  const age = now - new Date(time);
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  if (age < 2 * DAY) return `${Math.floor(age / HOUR)} h ago`;
  return `${Math.floor(age / DAY)} days ago`;
}

/** `breaking` is as of the stream's time, which stands still while no news arrives. It halves every hour. */
export const fadedBreaking = (breaking, asOf, now) => breaking * 0.5 ** (Math.max(now - Date.parse(asOf), 0) / HOUR);
