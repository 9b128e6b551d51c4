from studyplatform.cli import main

main()
