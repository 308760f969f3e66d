import type { ServerView } from "../../src/features/servers/index.ts";
import { serverTexts } from "../i18n/servers.ts";
import type { Html, Localized, Tone } from "./basics.tsx";

const WIDTH = 60;
const HEIGHT = 18;
/** Room above the highest value, so that a level line runs through the middle. */
const HEADROOM = 1.8;

/** Drawn from zero. `floor` is the least value worth a visible rise. */
export function Sparkline(props: { values: number[]; label: string; floor?: number; tone?: Tone }): Html {
  const { label, floor = 1, tone = "accent" } = props;
  const values = props.values.length > 1 ? props.values : [...props.values, ...props.values];
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const top = Math.max(...values, mean * HEADROOM, floor);
  const x = (index: number): string => ((WIDTH * index) / (values.length - 1)).toFixed(1);
  const y = (value: number): string => (HEIGHT - 1 - ((HEIGHT - 2) * value) / top).toFixed(1);
  const points = values.map((value, index) => `${x(index)},${y(value)}`).join(" ");
  return (
    <svg
      class={`sparkline ${tone}`}
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={label}
    >
      <polygon points={`0,${HEIGHT} ${points} ${WIDTH},${HEIGHT}`} />
      <polyline points={points} />
    </svg>
  );
}

type UsageProps = Localized & { usage: NonNullable<ServerView["usage"]> };

export function MemoryUse({ locale, usage }: UsageProps): Html {
  const peak = locale.texts(serverTexts).peak(locale.bytes(usage.peakMemoryBytes));
  return (
    <span class="gauge" title={peak}>
      <Sparkline values={usage.history.map(({ memoryBytes }) => memoryBytes)} label={peak} />
      {locale.bytes(usage.memoryBytes)}
    </span>
  );
}

export function CpuUse({ locale, usage }: UsageProps): Html {
  const label = locale.texts(serverTexts).usage(Math.round(usage.cpuPercent), usage.processes);
  return (
    <span class="gauge" title={label}>
      <Sparkline values={usage.history.map(({ cpuPercent }) => cpuPercent)} label={label} floor={10} tone="good" />
      {Math.round(usage.cpuPercent)}% CPU
    </span>
  );
}
