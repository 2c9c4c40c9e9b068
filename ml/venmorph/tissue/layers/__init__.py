"""Give each cell its cortical layer from its neighbours, after Štajduhar et al. 2023."""
