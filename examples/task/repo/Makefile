test:
	sh test.sh
