from graspd_ros.node import main

main()
