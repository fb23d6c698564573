/* global AbortController */
// A worker with one more service. The definition is the one in docs/adding-a-service.md.
(async () => {
  const { defineIlliService } = await import('../../dist/activities/illi/define-service.js');
  const { SERVICES } = await import('../../dist/activities/services/index.js');
  const { runWorker } = await import('../../dist/workers/runtime/worker.js');

  const lojaVendedor = defineIlliService({
    name: 'LojaVendedor',
    resource: '/bibliotecas/exemplo/ilx_pessoa/setVendedor',
    table: 'LOJA_VENDEDORES',
    key: ['CODIGO_FILIAL', 'VENDEDOR'],
    columns: ['CODIGO_FILIAL', 'VENDEDOR', 'NOME_VENDEDOR', 'DATA_PARA_TRANSFERENCIA'],
    map: (row) =>
      row.NOME_VENDEDOR
        ? { body: { filial: row.CODIGO_FILIAL, codigo: row.VENDEDOR, nome: row.NOME_VENDEDOR } }
        : { problem: 'Vendedor sem nome' },
    shown: { Vendedor: 'NOME_VENDEDOR' },
  });

  await runWorker({ services: [...SERVICES, lojaVendedor], stopping: new AbortController().signal });
})();
