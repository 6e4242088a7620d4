// SAYS: 'values[63]'
int values[64], last[2];

int main(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp for nowait
        for (int i = 0; i < 64; i++) values[i] = i; // RACE
#pragma omp for
        for (int i = 0; i < 2; i++) last[i] = values[63]; // RACE
    }
}
