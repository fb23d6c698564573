/** Cities as people type them. The municipality view spells them without accents. */
export const CITIES = [
  { name: 'Rio de Janeiro', uf: 'RJ', ibge: '3304557', ddd: '21', cep: '22410' },
  { name: 'São Paulo', uf: 'SP', ibge: '3550308', ddd: '11', cep: '01310' },
  { name: 'Niterói', uf: 'RJ', ibge: '3303302', ddd: '21', cep: '24220' },
  { name: 'Belo Horizonte', uf: 'MG', ibge: '3106200', ddd: '31', cep: '30140' },
  { name: 'Florianópolis', uf: 'SC', ibge: '4205407', ddd: '48', cep: '88015' },
  { name: 'Brasília', uf: 'DF', ibge: '5300108', ddd: '61', cep: '70297' },
  { name: 'Salvador', uf: 'BA', ibge: '2927408', ddd: '71', cep: '40140' },
  { name: 'Curitiba', uf: 'PR', ibge: '4106902', ddd: '41', cep: '80420' },
] as const;

export const COUNTRIES = [
  { COD_PAIS_BC: '1058', DESC_PAIS: 'BRASIL' },
  { COD_PAIS_BC: '0639', DESC_PAIS: 'ARGENTINA' },
  { COD_PAIS_BC: '2496', DESC_PAIS: 'ESTADOS UNIDOS' },
  { COD_PAIS_BC: '6076', DESC_PAIS: 'PORTUGAL' },
] as const;

export const FILIAIS = [
  { COD_FILIAL: '000001', FILIAL: 'LOJA IPANEMA' },
  { COD_FILIAL: '000002', FILIAL: 'LOJA JARDINS' },
  { COD_FILIAL: '000003', FILIAL: 'LOJA LEBLON' },
  { COD_FILIAL: '000010', FILIAL: 'LOJA SAVASSI' },
] as const;

export const TIPOS = ['CLIENTE VAREJO', 'FUNCIONARIO', 'VIP'] as const;
