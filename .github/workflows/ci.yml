name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    # These passwords guard nothing: the servers live for one job, on loopback.
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-CU20-ubuntu-22.04
        env:
          ACCEPT_EULA: 'Y'
          MSSQL_SA_PASSWORD: Run-${{ github.run_id }}
          SQLCMDPASSWORD: Run-${{ github.run_id }}
          TZ: America/Sao_Paulo
        ports: ['127.0.0.1:1433:1433']
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -S 127.0.0.1 -U sa -C -b -Q 'SELECT 1'"
          --health-interval 5s --health-retries 30
      mysql:
        image: mysql:8.4.6
        env:
          MYSQL_ROOT_PASSWORD: Run-${{ github.run_id }}
        ports: ['127.0.0.1:3306:3306']
        options: --health-cmd "mysqladmin ping -h 127.0.0.1" --health-interval 5s --health-retries 30
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: temporalio/setup-temporal@v0
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - name: Tests on SQLite
        run: npm test
      - name: Tests and one fault campaign on SQL Server and MySQL
        env:
          TEST_LINX_URL: mssql://sa:Run-${{ github.run_id }}@127.0.0.1:1433/master?trustServerCertificate=true
          # The option is for the tests' own plain connections. wosk uses TLS.
          TEST_LEDGER_URL: mysql://root:Run-${{ github.run_id }}@127.0.0.1:3306/mysql?allowPublicKeyRetrieval=true
        run: |
          npm test -- --maxWorkers=2
          npm run faults -- --short
          # Alone, as it changes the server's settings for a moment.
          docker cp ${{ job.services.mysql.id }}:/var/lib/mysql/ca.pem "$RUNNER_TEMP/ca.pem"
          TEST_LEDGER_CA=$RUNNER_TEMP/ca.pem npx jest test/ledger/mysql-login

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      DB_PASSWORD: Run-${{ github.run_id }}
      PDV_TOKEN: pdv-${{ github.run_id }}
      CALLBACK_TOKEN: callback-${{ github.run_id }}
      OPERATOR_TOKEN: operator-${{ github.run_id }}
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --detach
      - run: curl --fail --retry 60 --retry-delay 2 --retry-all-errors http://127.0.0.1:3000/healthz
      - run: docker compose exec -T worker wosk status
      - if: failure()
        run: docker compose logs
