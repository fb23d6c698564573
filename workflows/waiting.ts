import { condition, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { Signal } from './contract';

const HISTORY_EVENTS = 500;

export interface Alarm {
  /** A signal came since the last `reset`. */
  rung: boolean;
  /** Call before reading the ledger: a fact stored after that read rings again. */
  reset(): void;
  wait(timeoutMs: number, summary: string): Promise<void>;
}

/** The `recheck` signal, raced with a timer that covers a lost one. */
export function recheckAlarm(): Alarm {
  const alarm: Alarm = {
    rung: false,
    reset: () => void (alarm.rung = false),
    async wait(timeoutMs, summary) {
      if (!alarm.rung) await condition(() => alarm.rung, Math.max(1, timeoutMs), { summary });
    },
  };
  setHandler(defineSignal(Signal.recheck), () => void (alarm.rung = true), { description: 'Verificar de novo agora' });
  return alarm;
}

export function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > HISTORY_EVENTS;
}
