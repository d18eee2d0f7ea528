from adcp_grade.cli import main

main()
