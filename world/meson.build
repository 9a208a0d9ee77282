subdir('map')
