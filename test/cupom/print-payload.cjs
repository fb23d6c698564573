/* eslint-disable */
// Prints the payload of cupom 1, from the built product. A process of its own really has the TZ that it is given.
const { openLinx } = require('../../dist/activities/linx/linx');
const { protheusCupomFiscal: service } = require('../../dist/activities/services/protheus-cupom-fiscal');
const { loadSettings } = require('../../dist/workers/setup/configuration');

openLinx(process.env.LINX_URL).then(async (linx) => {
  const found = await service.find({ linx, settings: loadSettings(process.env, [service]) }, ['01SD0001-1-001']);
  const [{ content }] = found.get('01SD0001-1-001');
  console.log(JSON.stringify({ offset: new Date().getTimezoneOffset(), ...service.map(content) }));
  await linx.close();
});
