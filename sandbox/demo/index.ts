import { messageOf, WoskError } from '../../activities/platform/errors';
import { CLOSING } from './closing';
import { guide, shortPath } from './guide';
import { REPORT } from './report';
import { protheusScript, SAMPLES, STUCK, type Sample } from './samples';
import { keepSelling } from './shops';
import { startWorld, type World, type WorldPlan } from './world';

export interface DemoPlan extends WorldPlan {
  /** Ends once the samples have settled. */
  exit: boolean;
}

const say = (line: string) => console.log(line);

/** Runs the demo until it is stopped. With `exit`, it throws unless each sample ended as it should. */
export async function runDemo(plan: DemoPlan): Promise<void> {
  const deferred: (() => Promise<unknown>)[] = [];
  try {
    say('Starting Temporal, a sample LINX, simulators of ILLI and Protheus, and the worker…');
    const world = await startWorld(plan, (step) => deferred.unshift(step));
    say(`Running on loopback, with its data in ${shortPath(world.home)}\n`);
    world.protheus.script(protheusScript(world));
    const samples = plan.exit ? SAMPLES : [...SAMPLES, STUCK];
    const outcomes = await Promise.all(samples.map((sample) => tell(world, sample)));
    for (const sample of [REPORT, CLOSING]) outcomes.push(await tell(world, sample));
    if (outcomes.includes(false)) {
      throw new WoskError(`\nA sample did not end as it should. The worker's log is ${shortPath(world.logFile)}`);
    }
    if (plan.exit) return say('\nEach sample ended as it should.');
    say(guide(world));
    await keepSelling(world, say);
  } catch (error) {
    if (!plan.stopping.aborted) throw error;
    if (plan.exit) throw new WoskError('\nStopped before the samples had settled.');
    say('\nStopping…');
  } finally {
    for (const step of deferred) await step().catch((error) => console.error(messageOf(error)));
  }
}

async function tell(world: World, sample: Sample): Promise<boolean> {
  const name = sample.name.padEnd(13);
  try {
    say(`  ✓ ${name} ${await sample.run(world)}`);
    return true;
  } catch (error) {
    world.signal.throwIfAborted();
    say(`  ✗ ${name} ${messageOf(error)}`);
    return false;
  }
}
