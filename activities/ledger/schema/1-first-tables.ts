import type { SchemaEditor } from './editor';

// prettier-ignore
export async function firstTables(schema: SchemaEditor): Promise<void> {
  await schema.createTable('wosk_queue', `
    token char(36) not null primary key, acao varchar(64) not null, chave KEY not null,
    partes varchar(320) not null, situacao tinyint not null, cause varchar(20), data_adicionado TIME not null,
    data TIME not null, stamp varchar(30), digest varchar(44) not null, version int not null, attempt char(36),
    expires_at TIME, failures int not null, due_at TIME, doubt int, branch varchar(255), document varchar(255),
    fiscal_key varchar(255), duplicate_of char(36), blocker_type varchar(10), blocker_key varchar(255),
    blocker_document varchar(255), blocker_token char(36), released tinyint not null, forced tinyint not null,
    search varchar(255) not null, tempo int, mensagem text, retorno BODY, conteudo BODY`, {
    key: { on: 'chave, acao, partes', unique: true },
    state: { on: 'acao, situacao, data' },
    due: { on: 'acao, due_at', sparse: true },
    search: { on: 'data_adicionado, search' },
    document: { on: 'document', sparse: true },
    fiscal_key: { on: 'fiscal_key', unique: true, sparse: true },
    blocker: { on: 'blocker_document', sparse: true },
  });
  await schema.createTable('wosk_attempt', `
    id ID, token char(36) not null, attempt char(36) not null, kind varchar(10) not null, started_at TIME not null,
    duration_ms int, status int, situacao tinyint not null, cause varchar(20), zb_filial varchar(64),
    zb_id varchar(64), message text not null, reply BODY, request BODY`, {
    token: { on: 'token' },
    zb: { on: 'zb_filial, zb_id', sparse: true },
  });
  await schema.createTable('wosk_monitor', `
    acao varchar(64) not null primary key, situacao varchar(12) not null, mensagem text, position text not null,
    start_date varchar(23), data TIME not null, finished_at TIME`);
  await schema.createTable('wosk_callback', `
    id ID, zb_filial varchar(64) not null, zb_id varchar(64) not null, received_at TIME not null, token char(36),
    body BODY`, {
    match: { on: 'token, zb_filial, zb_id' },
  });
  await schema.createTable('wosk_follow_up', `
    token char(36) not null, name varchar(64) not null, due_at TIME, failures int not null, message text,
    primary key (token, name)`, {
    due: { on: 'due_at', sparse: true },
  });
  await schema.createTable('wosk_audit', `
    id ID, at TIME not null, actor varchar(255) not null, action varchar(32) not null, acao varchar(64),
    token char(36), detail text`, {
    token: { on: 'token' },
  });
}
