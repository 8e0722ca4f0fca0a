from taskfence.launch import main

main()
