from elmscreen_cli.main import main

raise SystemExit(main())
