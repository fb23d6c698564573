#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../../activities/platform/errors';
import { loadEnvFile } from '../setup/env-file';
import { captureCommand } from './capture';
import { compareCommand } from './compare';
import { closingCommand } from './closing';
import { demoCommand } from './demo';
import { dismissCommand } from './dismiss';
import { doctorCommand } from './doctor';
import { exportCommand } from './export';
import { forgetCommand } from './forget';
import { warn } from './output';
import { pauseCommands } from './pause';
import { queueCommand } from './queue';
import { reportCommand } from './report';
import { reconcileCommand } from './reconcile';
import { replayCommand } from './replay';
import { sandboxCommand } from './sandbox';
import { settleLedgerCommand } from './settle-ledger';
import { startDateCommand } from './start-date';
import { statusCommand } from './status';
import { takeoverCommand } from './takeover';
import { workerCommand } from './worker';

// This file runs from dist/workers/cli.
const { version } = JSON.parse(readFileSync(join(__dirname, '../../../package.json'), 'utf8')) as { version: string };

const program = new Command('wosk')
  .version(version)
  .description('Delivers customers, CFOP rules and cupons from LINX to ILLI and Protheus.')
  .showHelpAfterError('(add --help for usage)');

// A command imports what only it needs when it runs, so that the others start quickly.
demoCommand(program);
workerCommand(program);
statusCommand(program);
queueCommand(program);
captureCommand(program);
pauseCommands(program);
reportCommand(program);
reconcileCommand(program);
closingCommand(program);
dismissCommand(program);
exportCommand(program);
forgetCommand(program);
settleLedgerCommand(program);
doctorCommand(program);
compareCommand(program);
startDateCommand(program);
takeoverCommand(program);
replayCommand(program);
sandboxCommand(program);

program.hook('preSubcommand', () => loadEnvFile());
program.parseAsync().catch((error) => {
  warn(messageOf(error));
  process.exitCode = 1;
});
