from butfor.cli.main import main

raise SystemExit(main())
